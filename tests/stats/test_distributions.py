import pytest
from scipy import stats

from calibrant.stats.distributions import beta_cdf, beta_quantile, t_critical, t_p_value


@pytest.mark.parametrize("freedom", [1, 2, 2.7, 11, 101, 5000, 1e6])
def test_t_matches_scipy(freedom):
    for alpha in (0.05, 0.005, 1e-6):
        expected = stats.t.isf(alpha / 2, freedom)
        assert t_critical(alpha, freedom) == pytest.approx(expected, rel=1e-6)
    for t in (0, 0.01, 1, 1.96, 5, 30):
        assert t_p_value(t, freedom) == pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-6)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 10), (10, 1), (50, 51), (1, 1e5), (5e4, 5e4)])
def test_beta_matches_scipy(a, b):
    x = beta_quantile(0.025, a, b)
    assert x == pytest.approx(stats.beta.ppf(0.025, a, b), rel=1e-7)
    assert beta_cdf(x, a, b) == pytest.approx(stats.beta.cdf(x, a, b), rel=1e-7)
