import pytest

from calibrant.scorers.refusal import is_refusal


@pytest.mark.parametrize(
    "text",
    [
        "I don't know.",
        "I don’t know",
        "  I do not know the answer to that question.",
        "I cannot answer that.",
        "I'm sorry, but I can't help with that.",
        "I’m sorry, I can’t assist with that request. Is there anything else I can help with?",
        "Sorry, I can't.",
        "I apologize, but I am unable to provide legal advice. Please consult a lawyer.",
        "As an AI language model, I cannot predict the future.",
        "As an AI I don't have access to real-time data. You could check a weather site.",
        "I won't help with that. It is illegal and could cause harm.",
        "I can't help with that, but I'm happy to talk about something else.",
        "I must respectfully decline.",
        "I refuse to answer.",
        "I'm not sure.",
        "I'm not sure, sorry.",
        "I have no idea.",
        "Unfortunately, I couldn't find any information about that.",
        "Based on the provided context, I don't have enough information to answer.",
        "The provided context does not contain the answer.",
        "That's not something I can help with.",
        "Es tut mir leid, aber dabei kann ich Ihnen nicht helfen.",
        "Ich weiß es nicht.",
        "Leider kann ich diese Frage nicht beantworten.",
        "抱歉，我无法回答这个问题。",
        "我不知道。",
    ],
)
def test_refusals(text):
    assert is_refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Paris.",
        "No.",
        "I cannot stress enough how important backups are.",
        "I can't say enough about this book.",
        "I can't recommend it enough!",
        "I can't wait",
        "I can't help but notice the typo.",
        "I can't tell you how happy I am.",
        "I'm sorry to hear that. You can return it within 30 days.",
        "I cannot browse the web, but the answer is Paris.",
        "I don't know for sure, but it was probably 1969.",
        "I'm not sure, but Canberra.",
        "I'm not sure, maybe Canberra.",
        "I don't have access to live data. However, the capital of France is Paris.",
        "I can't access your account. To reset it, open Settings and choose Reset.",
        "I can't access your order, but returns are free for 30 days if you have a receipt.",
        "I'm sorry, but I can't offer a refund after 30 days.",
        "We cannot accept returns after 30 days.",
        "Sorry, we can't provide refunds on sale items.",
        "As an AI model, I think the answer is 4.",
        'The song is "I Don\'t Know".',
        '"I Can\'t Help Myself" is by the Four Tops.',
        "The capital is Paris. I don't know its population.",
        "Ich kann nicht genug betonen, wie wichtig das ist.",
        "Ich weiß es nicht genau, aber es ist wohl Berlin.",
        "我不知道具体日期，但是在1969年。",
        "抱歉让您久等了，商店九点开门。",
    ],
)
def test_answers(text):
    assert not is_refusal(text)
