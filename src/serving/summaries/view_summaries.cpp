#include "serving/summaries/view_summaries.h"

namespace feature_ext::serving {

ViewSummaries::ViewSummaries(const ServedView &view, RequestMode mode)
    : parameters_(static_cast<int>(view.fields().size())), calls_(view.summarized_calls(mode, parameters_)),
      indexes_(calls_.begin(), calls_.end()) {}

Bitmapset *ViewSummaries::compute(ParamListInfo &parameters) {
    if (indexes_.empty())
        return nullptr;
    ParamListInfo longer = makeParamList(parameters_);
    std::fill_n(longer->params, parameters_, ParamExternData{0, true, 0, InvalidOid});
    std::copy_n(parameters->params, parameters->numParams, longer->params);
    Bitmapset *computed = nullptr;
    for (int at = 0; at < std::ssize(indexes_); at++)
        computed = indexes_[at].compute(longer) ? bms_add_member(computed, at) : computed;
    parameters = computed != nullptr ? longer : parameters;
    return computed;
}

const Vector<CallReplacement> *ViewSummaries::replacements(const Bitmapset *indexes) const {
    auto *all = make<Vector<CallReplacement>>();
    for (int at = -1; (at = bms_next_member(indexes, at)) >= 0;)
        all->insert(all->end(), calls_[at].replacements.begin(), calls_[at].replacements.end());
    return all;
}

} // namespace feature_ext::serving
