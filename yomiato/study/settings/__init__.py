"""The settings of study.toml and lab.toml. docs/reference/settings.md describes them."""
