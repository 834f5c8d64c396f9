from warehouse.query.results import Result, Table


def show(rows):
    print(Result(Table(rows)), end="\n\n")
