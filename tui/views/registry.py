"""The views, in the order of their keys. A new one is its module, and an entry here."""

from tui.views import bias_variance, data, descent, effects, ensemble, overview, penalty, residuals, validation
from tui.views.view import View

VIEWS: dict[str, View] = {
    module.VIEW.name: module.VIEW
    for module in (overview, bias_variance, penalty, ensemble, validation, descent, residuals, data, effects)
}
