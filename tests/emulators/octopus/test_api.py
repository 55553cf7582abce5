import pytest

JSON = {"Content-Type": "application/json"}
LOGIN = "/v1/authmanage/token"
USER = "/v1/usermanage/user"
SPECS = "/v1/resourcemanage/resourcespec"


@pytest.mark.parametrize(
    ("username", "password", "codes"),
    [
        ("pcm", "example-pw", (10003, 1)),
        ("pcm@example.test", "x" * 7, (10003, 1)),
        ("pcm@example.test", "x" * 31, (10003, 1)),
        ("pcm@example.test", "x" * 8, (16009, 4)),
        ("other@example.test", "example-pw", (16009, 4)),
    ],
)
def test_a_bad_login_is_refused(api, username, password, codes):
    assert api.refusal("POST", LOGIN, json={"username": username, "password": password}) == codes


def test_an_inactive_account_cannot_log_in(emu, api):
    emu.account_active = False
    body = {"username": emu.username, "password": emu.secret}
    assert api.refusal("POST", LOGIN, json=body) == (16002, 5)


def test_a_token_outlives_a_new_password_and_a_new_login_until_it_expires(emu, api):
    old = {"Authorization": api.session.headers["Authorization"]}
    emu.change_secret("new-password")
    body = {"username": emu.username, "password": "example-pw"}
    assert api.refusal("POST", LOGIN, json=body) == (16009, 4)
    assert api.log_in()["expiration"] == 86400
    assert api.reply("GET", USER, headers=old)["success"]
    emu.expire_tokens()
    assert api.refusal("GET", USER, headers=old) == (16004, 2)


def test_a_token_ends_with_its_lifetime(emu, api):
    emu.tokens.lifetime = 0
    api.log_in()
    assert api.refusal("GET", USER) == (16004, 2)


@pytest.mark.parametrize(
    ("header", "codes"),
    [
        (None, (16001, 1)),
        ("bearer x", (16005, 1)),
        ("Bearer a.b.c", (16004, 2)),
        ("Bearer é", (16004, 2)),
    ],
)
def test_a_bad_authorization_header_is_refused(api, header, codes):
    assert api.refusal("GET", USER, headers={"Authorization": header}) == codes


def test_a_json_content_type_on_get_fails_before_the_token_is_checked(api):
    assert api.refusal("GET", USER, headers={**JSON, "Authorization": None}) == (10024, 11)


def test_the_content_type_decides_between_body_and_query(api):
    page = {"pageIndex": 1, "pageSize": 1}
    assert api.refusal("GET", api.JOBS, params=page, json={}) == (10003, 1)
    assert api.payload("GET", api.JOBS, json=page) == {"totalSize": 0, "trainJobs": None}
    assert api.refusal("GET", api.JOBS, data='{"pageIndex":1,"pageSize":1}') == (10003, 1)


@pytest.mark.parametrize("index", ["one", "1.0", "9" * 19])
def test_a_query_of_the_wrong_type_cannot_be_bound(api, index):
    assert api.refusal("GET", api.JOBS, params={"pageIndex": index, "pageSize": 1}) == (10026, 11)


@pytest.mark.parametrize(
    "body", ["", "{", "[]", '{"x":NaN}', '{"name":1}', pytest.param("[" * 100_000, id="deep")]
)
def test_a_body_of_the_wrong_shape_cannot_be_decoded(api, body):
    assert api.refusal("POST", api.JOBS, data=body, headers=JSON) == (10024, 11)


def test_specs_are_served_as_edited(emu, api):
    emu.specs[1:] = []
    emu.specs[0]["resourceQuantity"]["memory"] = "lots"
    offers = api.payload("GET", SPECS, params={"resourcePool": "common-pool"})
    assert set(offers["mapResourceSpecIdList"]) == {"train", "debug", "deploy"}
    (spec,) = offers["mapResourceSpecIdList"]["train"]["resourceSpecs"]
    assert spec["resourceQuantity"]["memory"] == "lots"


def test_specs_need_a_known_pool(api):
    assert api.refusal("GET", SPECS) == (10003, 1)
    assert api.refusal("GET", SPECS, params={"resourcePool": "other"}) == (10001, 10)


def test_the_account_reports_its_pools_balance_and_algorithms(emu, api):
    emu.balance = 12.5
    assert api.payload("GET", USER)["user"]["resourcePools"] == ["common-pool"]
    assert api.payload("GET", "/v1/billingmanage/user")["billingUser"]["amount"] == 12.5
    page = api.payload("GET", "/v1/algorithmmanage/myalgorithm?pageIndex=1&pageSize=5")
    assert [row["algorithmId"] for row in page["algorithms"]] == ["algo-7f3a"]
