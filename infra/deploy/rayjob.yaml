# A scaling sweep on KubeRay. Put your image's name in, then: kubectl apply -f rayjob.yaml
# It needs KubeRay 1.6 or later. Only the head, where the driver runs, has the workspace.
# The job prints its results, so read them with: kubectl logs job/playtell-sweep
# The head stays for an hour afterwards. To fetch the workspace in that time:
#   kubectl cp "$(kubectl get pods -l ray.io/node-type=head -o jsonpath='{.items[0].metadata.name}')":/data/workspace workspace
# After that it is still on the volume playtell-data, which any pod can mount.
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
  ttlSecondsAfterFinished: 3600
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token} # Ray's head refuses to start without a token, which KubeRay then makes.
    enableInTreeAutoscaling: true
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
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: playtell
                resources:
                  limits: {cpu: "4", memory: 4Gi}
