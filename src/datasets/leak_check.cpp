#include "datasets/leak_check.h"

#include "datasets/query.h"
#include "dialect/select_text.h"
#include "pg/attempt.h"
#include "serving/analysis/expansion.h"
#include "templates/tags.h"

namespace feature_ext::datasets {
namespace {

Query *query_of(Oid table) {
    const std::optional<Dataset> dataset = find_dataset(table);
    if (!dataset)
        return nullptr;
    const SavedQuery &definition = dataset->definition;
    Query *query = nullptr;
    const ErrorData *error = attempt(CurrentMemoryContext, [&] {
        as_owner(*dataset, [&] {
            query = dialect::analyse_select(templates::expand_tags(definition.query, definition.dialect),
                                            definition.dialect);
        });
    });
    if (error != nullptr && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
        ReThrowError(const_cast<ErrorData *>(error));
    if (error != nullptr)
        ereport(WARNING,
                errmsg("derived dataset \"%s\" is not checked for leaks, because its query cannot be read",
                       dataset->name()));
    return error == nullptr ? query : nullptr;
}

} // namespace

void register_with_leak_check() {
    serving::query_of_dataset = query_of;
}

} // namespace feature_ext::datasets
