"""The client for any OpenAI-compatible server. It limits rate and cost, retries, and never pays twice for an
answer.

`model.LanguageModel` is the entry point. It sends requests live (`client`), through the Batch API
(`batch_jobs`) or as files (`batch_files`). All three record their attempts through one `account.Account`.
"""
