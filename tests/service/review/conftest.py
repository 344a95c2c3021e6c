import pytest

from service.api.examples import MIX

ROUTE = "/compressive-strength/review"


@pytest.fixture(scope="session")
def ask(client):
    """Review these results with the starter. Each is at 28 days unless it says otherwise."""

    def ask(results, weights=MIX, status=200, query="", **terms):
        body = {"results": [weights | {"age_days": 28} | result for result in results], **terms}
        response = client.post(ROUTE + query, json=body)
        assert response.status_code == status, response.text
        return response.json()

    return ask
