"""The chat endpoint and the arena, with the official client in front and a real model behind."""

import openai

from tests.support.team import team_server

ASKED = {
    "model": "bot",
    "messages": [{"role": "user", "content": "What is the capital of France?"}],
}
MODEL = """
[models.real]
model = "local"
base_url = "{url}"
price = {{input = 1, output = 2}}
max_output_tokens = 16
"""


def test_a_real_model_is_served_with_its_usage(llama_server, tmp_path):
    with team_server(tmp_path) as team:
        with (tmp_path / "calibrant.toml").open("a") as settings:
            settings.write(MODEL.format(url=llama_server.base_url))
        workspace = team.new_workspace()
        call = team.session(workspace)
        system = {"type": "chat", "model": "real", "prompt": "Answer in one short sentence."}
        call("POST releases", {"slug": "bot", "system": system})
        with openai.OpenAI(base_url=f"{team.url}/v1", api_key=team.key(workspace)) as client:
            reply = client.chat.completions.create(**ASKED)
        call("POST arena/presets", {"name": "site", "variants": ["bot"]})
        [answer] = call("POST arena/ask", {"question": "What is the capital of Italy?"})["answers"]
        spent = call("GET arena/presets/site")["answersSpentTodayUSD"]

    assert "Paris" in reply.choices[0].message.content
    usage = reply.usage
    assert 0 < usage.completion_tokens <= 16 < usage.prompt_tokens
    assert reply.calibrant["costUSD"] == (usage.prompt_tokens + 2 * usage.completion_tokens) / 1e6
    assert "Rome" in answer["text"]
    assert spent == answer["costUSD"] > 0
