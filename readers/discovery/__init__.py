"""Finding a readable model of choice from a log alone. docs/discover.md has the method.

In the order in which they are used, the modules are:

    people          loads the records, and sets some people aside for the final test
    library         the components, and the inputs that they take from a log
    candidates      a model as a set of components, and the changes from one to the next
    fitting         fits and cross-validates a candidate quickly
    reliability     whether a trait holds from session to session, and whether it can be recovered
    search          adds components while they clearly help, and then takes away all that does not
    plug_in         writes the model as a plug-in
    final_test      scores a plug-in on the people who were set aside, by `readers.sampling`
    ceiling         boosted trees on the same split
    rivals          the user's own models, and what they lack
    storing         the rows of the warehouse, from which a killed search also resumes
    discovering     all of it, in order
"""
