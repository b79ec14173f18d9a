import pytest

from editval.support.redact import Secrets, public_generation, redact_text


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("/home/jo/code/edit.py:run", "…/edit.py:run"),
        ("python /Users/Jo Smith/my code/e.py --in /data/x/a.png {out}", "python …/e.py --in …/a.png {out}"),
        (r"C:\Users\jo\models\v2", "…/v2"),
        (r"\\server\jo\v2", "…/v2"),
        ("diffusers:~/checkpoints/best", "diffusers:…/best"),
        ("--weights=/mnt/jo/w.pt", "--weights=…/w.pt"),
        ("file:///home/jo/w.pt", "…/w.pt"),
        ("cannot open '/tmp/jo/1.png'", "cannot open '…/1.png'"),
        ("https://jo:pw@example.org/v1/images?key=abc", "https://example.org/v1/images"),
        ("edit --api-key abc --token=def HF_TOKEN=ghi", "edit --api-key … --token=… HF_TOKEN=…"),
    ],
)
def test_what_is_private_goes(text, public):
    assert redact_text(text) == public
    assert redact_text(public) == public


@pytest.mark.parametrize(
    "text",
    ["timbrooks/instruct-pix2pix", "endpoint:Qwen/Qwen2.5-VL", "found 2/3 of them, left / right", "a key is found"],
)
def test_the_rest_stays(text):
    assert redact_text(text) == text


def test_only_the_named_fields_of_a_record_are_public():
    record = {"editor": "e", "settings": {"api_key": "abc", "max_tokens": 5, "lora": ["/a/b/c"]}, "outputs": {"x": 1}}
    assert public_generation(record) == {"editor": "e", "settings": {"api_key": "…", "max_tokens": 5, "lora": ["…/c"]}}


@pytest.mark.parametrize(
    "form",
    [
        "401 for hf_{}",
        "sk-{}",
        "authorization: {}",
        "-H 'Authorization: Basic {}'",
        "{{'Authorization': 'Bearer {}'}}",
        '{{"api_key": "{}"}}',
        "--hub-token {}",
        "SERVICE_KEY={}",
        "http://me:{}@127.0.0.1",
    ],
)
@pytest.mark.parametrize("secret", ["MadeUp0123456789MadeUp0123", "madeupmadeupmadeupmadeup"])
def test_records_and_published_text_hide_the_same_secrets(form, secret):
    for hide in (Secrets().hide, redact_text):
        hidden = hide(form.format(secret))
        assert secret not in hidden
        assert hide(hidden) == hidden


def test_known_values_are_hidden_and_learned_tokens_are_not(monkeypatch):
    monkeypatch.setenv("SOME_SERVICE_TOKEN", "from-the-environment")
    hide = Secrets([("api_key", "from-a-setting"), ("headers", {"Authorization": "from-a-header"})], "the-key").hide
    said = "from-the-environment from-a-setting from-a-header the-key http://me:pw@127.0.0.1 KEY=12345678"
    kept = " --token <my-own-dog> monkey sitting-down hf_hub_download_with_retries -H 'Authorization: Bearer {key}'"
    assert hide({"a": [said + kept]}) == {"a": ["*** *** *** *** http://***@127.0.0.1 KEY=***" + kept]}
