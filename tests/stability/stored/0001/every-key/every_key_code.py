def answer(question, **parameters):
    text = "Ashbury got its charter in 1200 from the crown."
    return {"answer": "In 1200.", "contexts": [{"id": "towns", "doc": "towns.md", "text": text}]}


def brief(case, answer, limit: int = 50):
    return len(answer.text.split()) <= limit
