"""Whether a certificate still applies: audits, and the status of every gated question."""
