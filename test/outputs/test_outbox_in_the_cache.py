"""A heat that is damaged while it waits for S3 is never stored."""

import pytest
from support.cache_harms import HARMS, add_strays
from support.racing import order_of, pace_car, race

from tournament_worker.base.errors import DamagedCacheError
from tournament_worker.outputs import layout
from tournament_worker.outputs.heat_files import pack_heat
from tournament_worker.outputs.outbox import Outbox


class Bucket(dict):
    read = dict.get

    def take(self, key, source):
        self[key] = source.read_bytes()
        source.unlink()


@pytest.fixture(scope="module")
def heat():
    return race(order_of(pace_car(), time_limit_s=0.5))[0]


@pytest.fixture
def waiting(heat, tmp_path):
    bucket, outbox = Bucket(), Outbox(f"s3://bucket/{tmp_path.name}")
    outbox.take_over(bucket)
    pack_heat(upload := outbox.new_upload(), heat.record, heat.trials)
    yield bucket, outbox, upload
    outbox.remove()


@pytest.mark.parametrize("harm", [harm for harm in HARMS if harm is not add_strays])
@pytest.mark.parametrize("key_of", [layout.record_key, layout.steps_key, layout.sums_key, None])
def test_the_next_run_leaves_it_to_be_raced_again(heat, waiting, harm, key_of):
    bucket, outbox, upload = waiting
    harm(upload.path(key_of(heat.record.order.id)) if key_of else upload.folder / "manifest.json")
    outbox.take_over(bucket)
    assert not bucket


def test_the_same_run_hears_of_the_damage(waiting):
    bucket, _, upload = waiting
    upload.path(upload.keys[0]).write_bytes(b"other")
    with pytest.raises(DamagedCacheError):
        upload.deliver(bucket)


def test_a_delivery_that_was_cut_short_is_finished(waiting):
    bucket, outbox, upload = waiting
    keys = upload.keys
    for key in keys[:-1]:
        bucket.take(key, upload.path(key))
    outbox.take_over(bucket)
    assert list(bucket) == keys
