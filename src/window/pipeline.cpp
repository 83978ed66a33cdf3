#include "window/pipeline.h"

#include "window/evaluate/stored_results.h"

namespace feature_ext::window {
namespace {

// Times and measurements seldom repeat, so a dictionary would only be in the way.
bool tends_to_repeat(const ValueType &type) {
    return type.oid != TIMESTAMPOID && type.oid != TIMESTAMPTZOID && type.oid != FLOAT4OID &&
           type.oid != FLOAT8OID;
}

} // namespace

Pipeline::Pipeline(const NodeSpec &spec, ScanState *node, PlanState *child)
    : node_(node), expected_rows_(child->plan->plan_rows), input_(child, spec.numbers_rows) {
    TupleDesc scan_tuple = node->ss_ScanTupleSlot->tts_tupleDescriptor;
    for (int column = 0; column < scan_tuple->natts; ++column)
        types_.push_back(ValueType::of(TupleDescAttr(scan_tuple, column)));
    make_orderings(spec);
    emitter_ = make<Emitter>(*emitted_, node);
    grouper_ = make<Grouper>(layout(spec));
}

void Pipeline::make_orderings(const NodeSpec &spec) {
    int column = static_cast<int>(types_.size()) - list_length(spec.calls);
    for (const WindowFunc *call : each<WindowFunc>(spec.calls)) {
        const WindowClause *window = spec.window_of(call);
        const auto found = std::ranges::find_if(stored_, [window](Ordering *o) { return o->serves(window); });
        Ordering *ordering =
            found != stored_.end()
                ? *found
                : stored_.emplace_back(make<Ordering>(window, types_, spec.position_column, node_));
        ordering->add_call(call, window, column++);
    }

    // Emit in the order whose results would be dearest to store.
    const auto dearest = std::ranges::max_element(stored_, {}, [this](const Ordering *ordering) {
        const auto is_large = [this](const Ordering::Call &call) { return !types_[call.column].by_value; };
        return std::pair(std::ranges::count_if(ordering->calls(), is_large), ordering->calls().size());
    });
    emitted_ = *dearest;
    stored_.erase(dearest);
}

Grouper::Layout Pipeline::layout(const NodeSpec &spec) {
    auto *key = make<EntityKey>();
    for (const SortGroupClause *clause : each<SortGroupClause>(spec.entity_key))
        key->add(column_of(clause), Equality::of_operator(types_[column_of(clause)], clause->eqop));

    Bitmapset *coded = nullptr;
    size_t bytes_per_row = sizeof(int64) + (types_.size() - emitted_->calls().size()) *
                                               (sizeof(Datum) + sizeof(bool) + sizeof(Code));
    const auto account_for = [&](const Ordering *ordering) {
        bytes_per_row += ordering->bytes_per_row();
        for (const Argument *argument : ordering->arguments().all()) {
            if (const int column = argument->memo_column(); column >= 0 && tends_to_repeat(types_[column]))
                coded = bms_add_member(coded, column);
        }
    };
    account_for(emitted_);
    std::ranges::for_each(stored_, account_for);

    const Types input_types = Types(types_).first(types_.size() - list_length(spec.calls));
    return {input_types, static_cast<int>(types_.size()), key, coded, bytes_per_row};
}

void Pipeline::load(Shares shares) {
    reset();
    {
        MemoryContextReset(offsets_);
        const MemoryScope scope(offsets_);
        emitted_->evaluate_offsets(node_->ps.ps_ExprContext);
        for (Ordering *ordering : stored_)
            ordering->evaluate_offsets(node_->ps.ps_ExprContext);
    }
    input_.start();
    grouper_->load(input_, shares, expected_rows_ * (shares.end - shares.first) / shares.count);
    input_.close();
}

TupleTableSlot *Pipeline::first_of_next_batch() {
    MemoryContext scratch = node_->ps.ps_ExprContext->ecxt_per_tuple_memory;
    while (Batch *batch = grouper_->next_batch()) {
        for (Ordering *ordering : stored_) {
            while (!store_results(*ordering, *batch, scratch))
                grouper_->move_results_to_disk(*batch);
        }
        emitter_->begin(*batch);
        if (TupleTableSlot *row = emitter_->next())
            return row;
    }
    return nullptr;
}

void Pipeline::reset() {
    emitter_->stop();
    grouper_->reset();
    input_.close();
}

} // namespace feature_ext::window
