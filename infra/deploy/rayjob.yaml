# A scaling sweep on KubeRay. Put your image's name in, then: kubectl apply -f rayjob.yaml
# Only the head, where the driver runs, has the workspace.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: playtell-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: playtell-sweep
spec:
  entrypoint: playtell sweep --workers 1,2,4,8,16 --players 20000
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          securityContext: {fsGroup: 1000}
          containers:
            - name: head
              image: playtell
              resources:
                limits: {cpu: "2", memory: 4Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: playtell-data}
    workerGroupSpecs:
      - groupName: players
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: playtell
                resources:
                  limits: {cpu: "4", memory: 4Gi}
