"""The events that the service acknowledges, on their way into the warehouse.

    forms    what an event may hold
    log      the SQLite file that makes each one durable, and counts it once

`warehouse.logs.events` moves the log's entries into the warehouse, through the importer that files go through.

Every entry has a *position*, which only grows. A batch records the last position that it holds, in the same commit. So
whoever combines the warehouse with the log takes only the entries beyond that, and none is ever counted twice.
"""
