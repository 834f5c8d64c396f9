"""Importing users' decision logs. `importing.import_logs` is the entry point.

An import under a mapping, in `mapped`, runs as SQL in a scratch DuckDB database, in five stages with a folder for each:

1. `files/` loads files of any format into one raw log of text cells.
2. `parsing/` applies the user's `mapping`, and turns the cells into sessions, offers and choices.
3. `filtering/` leaves out the rows that are missing, bad, forgotten or already stored.
4. `sorting/` puts each session's decisions in order.
5. `committing/` writes the new rows as one batch.

`prepared_import` runs stages 2 to 5, and `summary` says what they did. Given no mapping, `suggesting/`
guesses one instead. `people` takes the place of `prepared_import` for a table with a row for each person.
`arrivals` imports what is new in a folder or a bucket, and `events` what the service has acknowledged.
`evaluations/` reads the logs of Inspect AI.

The stages hand each other these scratch tables:

    cells      the raw log's mapped columns, with one row for each row of the log
    visits     one row per session, numbered by `visit`
    menus      one row per distinct kind, offer and choice, numbered by `menu`
    choices    one row per decision, with its `visit` and `menu`; stage 3 deletes from it
    rejects    the bad decisions, each with its `cause`
    numbered   the new decisions, each with its `seq` within its session

In all of them, `place` identifies a row of the log. It is one integer that holds the number of the row's
source (a file, sheet or data frame) and the row's position in that source.
"""
