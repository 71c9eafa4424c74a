"""The batch API that goes with each wire format."""

from calibrant.llm.batch.anthropic import AnthropicBatches
from calibrant.llm.batch.openai import OpenAIBatches
from calibrant.llm.batch.provider import BatchProvider
from calibrant.llm.batch.vertex import VertexBatches
from calibrant.llm.chat import ChatModel
from calibrant.net.transfer import Transfers

_PROVIDERS: dict[str, type[BatchProvider]] = {
    "openai": OpenAIBatches,
    "anthropic": AnthropicBatches,
    "vertex": VertexBatches,
}


def provider_of(model: ChatModel, transfers: Transfers) -> BatchProvider:
    return _PROVIDERS[model.spec.api](model, transfers)
