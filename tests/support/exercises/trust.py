from calibrant.features.trust.manifest import MANIFEST_FILE


def published(team, own):
    return {"trust_run": own.call(f"POST runs/{own.run}/publish-to-trust")["id"]}


def shown(team, own):
    fields = published(team, own)
    exposure = own.call(f"GET trust-runs/{fields['trust_run']}/exposure")
    return fields | {"confirmation": exposure["confirmation"]}


NAMING_A_RECORD = {
    "publish_to_trust": lambda team, own: {"run": own.run},
    "get_trust_run_file": lambda team, own: published(team, own) | {"file": MANIFEST_FILE},
    "share_trust_run": shown,
    **dict.fromkeys(["get_trust_run", "verify_trust_run", "get_trust_run_exposure"], published),
    **dict.fromkeys(["withdraw_trust_run", "delete_trust_run"], published),
}
NAMING_NONE = dict.fromkeys(
    ["list_trust_runs", "list_signing_keys", "ensure_signing_key", "rotate_signing_key"],
    lambda team, own: {},
)
