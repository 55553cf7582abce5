PAGE = {"pageIndex": 1, "pageSize": 100}


def test_only_the_users_own_images_are_wrapped(emu, api):
    emu.images.add("img2")
    emu.preset.add("img2")
    [own] = api.payload("GET", "/v1/imagemanage/userimage", params=PAGE)["images"]
    [preset] = api.payload("GET", "/v1/imagemanage/preimage", params=PAGE)["images"]
    assert (own["image"]["id"], preset["id"], preset["imageStatus"]) == ("img1", "img2", 3)
    assert api.payload("GET", "/v1/imagemanage/commimage", params=PAGE)["images"] is None


def test_datasets_are_paged_and_show_their_latest_version(emu, api):
    emu.datasets["ds-2"] = ["V1", "V2"]
    path = "/v1/datasetmanage/mydataset"
    page = api.payload("GET", path, params={"pageIndex": 2, "pageSize": 1})
    [row] = page["datasets"]
    assert (page["totalSize"], row["id"], row["latestVersion"]) == (2, "ds-2", "V2")
    assert api.refusal("GET", path) == (10003, 1)
