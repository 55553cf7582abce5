"""Reading metrics as Prometheus does."""

from prometheus_client.parser import text_string_to_metric_families


class Scrape:
    def __init__(self, text):
        families = text_string_to_metric_families(text)
        self.samples = [sample for family in families for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum of the series that have these labels. There must be one at least."""
        found = [x for x in self.samples if x.name == name and labels.items() <= x.labels.items()]
        assert found, f"there is no {name} with {labels}"
        return sum(sample.value for sample in found)
