"""Does the subject act differently when it knows that it is measured?"""
