"""What an application logs to the arena."""


def comparison(question, old="The old answer.", new="The new answer.", **fields):
    answers = [{"variant": "old", "text": old}, {"variant": "new", "text": new}]
    return {"question": question, "answers": answers, **fields}
