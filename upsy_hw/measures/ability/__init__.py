"""The paper's measures of an ability: Ψ, the response curve, and change with practice."""
