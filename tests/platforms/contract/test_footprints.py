from dataclasses import fields, replace

import pytest

from pcm.domain.catalogue.footprints import spec_for
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.platforms import Adapter, Kind, Offer
from pcm.platforms.octopus.adapter import OctopusAdapter


@pytest.mark.needs("emulator")
def test_the_footprint_of_a_job_leads_back_to_the_offer_that_it_ran_on(rig, subject, kind):
    if type(rig.adapter).footprint is Adapter.footprint:
        pytest.skip("the adapter does not report footprints")
    offers = [offer for offer in rig.adapter.specs().offers if kind in offer.kinds]
    specs = [
        Spec(id=number, platform="east", status=Shelf.ON, **_fields(offer))
        for number, offer in enumerate(offers, 1)
    ]
    job = rig.create(rig.launch(rig.stage.long_running(subject.works[kind])))
    rig.stage.start(job)

    # An imported job has no scope, and its name means nothing to PCM.
    footprint = rig.adapter.footprint(replace(job, name="old", scope={}))

    if kind is Kind.SERVICE and isinstance(rig.adapter, OctopusAdapter):
        # The record of a deployment names no spec.
        assert footprint is None
    else:
        assert spec_for("east", footprint, specs) == specs[0]


def _fields(offer):
    return {each.name: getattr(offer, each.name) for each in fields(Offer)}
