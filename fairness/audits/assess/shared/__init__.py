"""The parts behind `fairness.audits.assess.interface`, for the audits that build on an assessment."""
