"""What a request costs at the shipped prices."""

import pickle
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from runglass.clock import to_ms
from runglass.facts.model import BUCKETS, Request
from runglass.pricing import overlay
from runglass.pricing.money import UNIT
from runglass.pricing.table import BUNDLED, bundled
from scripts import build_prices

TODAY = datetime(2027, 1, 2, tzinfo=UTC)
BOTH = {"input": 100_000, "output": 100_000}


def cost(model, when=TODAY, **fields):
    units = bundled().cost(Request("key", to_ms(when), model, **fields))
    return None if units is None else Decimal(units) / UNIT


@pytest.mark.parametrize(
    ("model", "fields", "dollars"),
    [
        ("claude-sonnet-4-6", BOTH, "1.8"),
        ("claude-sonnet-4-6", {"cache_write_5m": 100_000}, "0.375"),
        ("claude-sonnet-4-6", {"cache_write_1h": 100_000}, "0.6"),
        ("claude-sonnet-4-6", {**BOTH, "web_searches": 100}, "2.8"),
        ("claude-sonnet-4-6", {**BOTH, "region": "us"}, "1.98"),
        ("claude-sonnet-4-6", {**BOTH, "region": "global"}, "1.8"),
        ("claude-sonnet-4-6", {**BOTH, "region": "not_available"}, "1.8"),
        ("claude-sonnet-4-6", {"input": 300_000, "output": 10_000}, "1.05"),
        ("claude-sonnet-4-5", {"input": 150_000, "output": 10_000, "cache_read": 150_000}, "1.215"),
        ("claude-sonnet-4-5", {"input": 200_000}, "0.6"),
        ("claude-sonnet-4-5", {"input": 200_000, "cache_write_1h": 1}, "1.200012"),
        ("claude-sonnet-4-5", {"input": 1_000_000, "summed": True}, "3"),
        ("claude-sonnet-4-20250514", {"input": 300_000}, "1.8"),
        ("claude-opus-4-8", {**BOTH, "fast": True}, "6"),
        ("claude-opus-4-8", {**BOTH, "fast": True, "region": "us", "web_searches": 1}, "6.61"),
        ("claude-haiku-5-5", {"cache_write_5m": 1, "region": "us"}, "0.0000001375"),
        ("claude-opus-4-1-20250805", BOTH, "9"),
        ("claude-3-5-haiku-20241022", BOTH, "0.48"),
        ("gpt-5.5", {**BOTH, "fast": True}, "8.75"),
        ("gpt-5.5", {"cache_write_5m": 100_000}, "0.5"),
    ],
)
def test_a_request_costs_exactly_its_list_price(model, fields, dollars):
    assert cost(model, **fields) == Decimal(dollars)


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ("claude-sonnet-4-6[1m]", "1.8"),
        (" Claude-Sonnet-4-6[1M] ", "1.8"),
        ("claude-sonnet-4-5@20250929", "1.8"),
        ("claude-3-5-sonnet-v2@20241022", "1.8"),
        ("projects/p/locations/global/publishers/anthropic/models/claude-sonnet-4-5@20250929", "1.8"),
        ("anthropic/claude-sonnet-4.5", "1.8"),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", "1.8"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "1.98"),
        ("eu.anthropic.claude-sonnet-4-5-20250929-v1:0[1m]", "1.98"),
        ("anthropic.claude-sonnet-4-6", "1.98"),
        ("jp.anthropic.claude-opus-4-6-v1", "3.3"),
        ("arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-sonnet-4-6", "1.98"),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "1.8"),  # From before the regional premium.
        ("models/gemini-2.5-flash", "0.28"),
    ],
)
def test_a_cloud_or_gateway_id_has_the_price_of_its_model(model, dollars):
    assert cost(model, **BOTH) == Decimal(dollars)


def test_the_regional_premium_is_charged_once():
    assert cost("us.anthropic.claude-sonnet-4-6", region="us", **BOTH) == Decimal("1.98")


@pytest.mark.parametrize(
    "model",
    [
        *("claude-opus-4-99", "claude-opus-4-10", "claude-opus-4-50", "claude-sonnet-4-6-turbo", "claude"),
        *(
            "claude-2-9",
            "my-claude-sonnet-4-6",
            "us.anthropic.claude-opus-4-99-v1:0",
            "gpt-5.99",
            "gpt-oss-120b",
        ),
        *("arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2", "default", ""),
    ],
)
def test_a_model_that_only_resembles_a_known_one_is_unpriced(model):
    assert cost(model, **BOTH) is None


def test_a_use_without_a_known_price_is_unpriced_not_cheap():
    assert cost("gpt-5-pro", **BOTH) == Decimal("13.5")
    assert cost("gpt-5-pro", fast=True, **BOTH) is None


def test_a_price_changes_at_midnight_utc_of_its_day():
    before = datetime(2026, 3, 12, 23, 59, 59, 999_000, tzinfo=UTC)
    assert cost("claude-opus-4-6", before, input=300_000) == 3
    assert cost("claude-opus-4-6", before, input=300_000, fast=True) == 18
    assert cost("claude-opus-4-6", datetime(2026, 3, 13, tzinfo=UTC), input=300_000) == Decimal("1.5")


# What Claude Code 2.1.358 itself charged for each kind of token, and its factor for fast mode.
CLIENT = {
    ("opus-5-6", "opus-5-5"): ("4 20 0.20 5 8", 2),
    ("opus-5", "opus-4-8"): ("5 25 0.50 6.25 10", 2),
    ("opus-4-7", "opus-4-6"): ("5 25 0.50 6.25 10", 6),
    ("opus-4-5",): ("5 25 0.50 6.25 10", 1),
    ("sonnet-5-6", "sonnet-5-5"): ("2 10 0.10 2.5 4", 1),
    ("sonnet-5",): ("2 10 0.20 2.5 4", 1),
    ("sonnet-4-6", "sonnet-4-5"): ("3 15 0.30 3.75 6", 1),
    ("haiku-5-5",): ("0.10 0.50 0.01 0.125 0.20", 1),
    ("haiku-4-5",): ("1 5 0.10 1.25 2", 1),
    ("fable-5-2",): ("8 40 0.20 10 16", 2),
    ("fable-5-1",): ("10 50 0.25 12.5 20", 1),
    ("fable-5",): ("10 50 1 12.5 20", 1),
}


@pytest.mark.parametrize("names", CLIENT)
def test_the_table_agrees_with_the_client(names):
    rates, fast = CLIENT[names]
    for name in names:
        for bucket, rate in zip(BUCKETS, rates.split(), strict=True):
            assert cost(f"claude-{name}", **{bucket: 1000}) * 1000 == Decimal(rate)
            assert cost(f"claude-{name}", fast=True, **{bucket: 1000}) * 1000 == Decimal(rate) * fast


def theirs(model, when, fields, provider, **options):
    writes = fields["cache_write_5m"] + fields["cache_write_1h"]
    usage = Usage(
        input_tokens=fields["input"] + fields["cache_read"] + writes,
        output_tokens=fields["output"],
        cache_read_tokens=fields["cache_read"],
        cache_write_tokens=writes,
        cache_write_1h_tokens=fields["cache_write_1h"],
    )
    return calc_price(usage, model, provider_id=provider, genai_request_timestamp=when, **options).total_price


def sample(context):
    return dict(zip(BUCKETS, (context, 7000, 5000, 3000, 1000), strict=True))


def provider_of(model):
    return "anthropic" if "claude" in model else "google" if "gemini" in model else "openai"


def test_every_name_costs_what_genai_prices_says_on_every_date_and_tier():
    table, compared = bundled().table, 0
    for name in {*table.models, *table.names} - {*overlay.NAMES}:
        key = table.names.get(name, name)
        for price in table.models[key]:
            when = datetime.combine(price.since or date(2024, 1, 1), TODAY.timetz())
            for context in (1000,) if key == "claude-sonnet-4-0" else (1000, 150_000, 250_000, 900_000):
                fields = sample(context)
                assert cost(name, when, **fields) == theirs(name, when, fields, provider_of(key)), name
                compared += 1
    assert compared > 1000


@pytest.mark.parametrize("model", ["claude-opus-5-6", "claude-fable-5-2", "gpt-5.6-sol", "gpt-6.2-sol"])
def test_fast_prices_are_those_of_genai_prices(model):
    context = {"speed": "fast", "service_tier": "priority"}
    for fields in (sample(1000), sample(400_000)):
        expected = theirs(model, TODAY, fields, provider_of(model), price_context=context)
        assert cost(model, fast=True, **fields) == expected > cost(model, **fields)


def test_bedrock_ids_cost_what_genai_prices_says():
    from genai_prices.data import providers

    ids = [model.id for provider in providers if provider.id == "aws" for model in provider.models]
    claude = [name.replace("regional.", "us.") for name in ids if ".anthropic.claude" in name]
    fields = {**dict.fromkeys(BUCKETS, 0), "input": 9000, "output": 700}
    assert len(claude) > 30
    assert {name: cost(name, **fields) for name in claude} == {
        name: theirs(name, TODAY, fields, "aws") for name in claude
    }


def test_the_shipped_table_is_what_the_script_builds():
    assert build_prices.build(bundled().table.as_of) == BUNDLED.read_bytes()


@given(
    st.sampled_from(sorted(name for name in bundled().table.models if name.startswith("claude"))),
    st.lists(st.integers(0, 10**10), min_size=5, max_size=5),
    st.booleans(),
)
def test_no_claude_cost_is_ever_rounded(model, counts, regional):
    price = bundled().table.models[model][-1]
    exact = sum(Fraction(rate) * count for rate, count in zip(price.by_bucket(), counts, strict=True)) / 10**6
    fields = dict(zip(BUCKETS, counts, strict=True))
    found = cost(model, summed=True, region="us" if regional else None, **fields)
    assert Fraction(found) == exact * (Fraction(price.regional or 1) if regional else 1)


def test_a_cache_miss_costs_the_write_less_the_read():
    request = Request("key", to_ms(TODAY), "claude-sonnet-4-6", input=10, cache_write_1h=100_000)
    assert bundled().miss_cost(request, 50_000) == round(0.05 * (6 - 0.3) * UNIT)
    assert bundled().miss_cost(request, 10**9) == round((0.1 * (6 - 0.3) + 1e-5 * (3 - 0.3)) * UNIT)
    assert bundled().miss_cost(Request("key", 0, "unheard-of", input=10), 10) is None


def test_context_windows_are_known_by_any_id():
    models = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5[1m]", "unheard-of"
    assert [bundled().context_window(model) for model in models] == [200_000, 1_000_000, None]
    assert bundled().context_window("models/gemini-2.5-pro") == 1_048_576


def test_prices_can_be_sent_to_a_worker():
    request = Request("key", to_ms(TODAY), "claude-sonnet-4-6", **BOTH)
    assert bundled().cost(request) == pickle.loads(pickle.dumps(bundled())).cost(request) == 1.8 * UNIT
