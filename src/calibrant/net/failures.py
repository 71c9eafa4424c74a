"""How one request can end without a reply. The client turns these into the public errors."""


class NotSentError(Exception):
    """The request never reached the server, so it was not billed."""


class SentError(Exception):
    """The request may have been served, and billed."""


class TimedOutError(SentError):
    pass


class OversizeError(SentError):
    pass
