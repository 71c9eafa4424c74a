"""`/metrics`: the readings of the workspace that the key opens, and of no other."""

from fastapi import Response

from calibrant.features.reports.monitoring import readings
from calibrant.features.workspaces.keys import Grant
from calibrant.interfaces.exposition import MEDIA_TYPE, exposition


def scrape(grant: Grant) -> Response:
    grant.require("qa:read")
    return Response(exposition(readings(grant.workspace)), media_type=MEDIA_TYPE)
