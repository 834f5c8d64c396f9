"""The few-shot language-model reader."""
