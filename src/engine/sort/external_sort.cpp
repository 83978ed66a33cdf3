#include "engine/sort/external_sort.h"

#include "engine/vector/paged_column.h"
#include "pg/expressions.h"

extern "C" {
#include <catalog/pg_operator.h>
#include <utils/guc.h>
}

namespace feature_ext::engine {

ExternalSort::Key ExternalSort::by_number(int column) {
    return {column, Int8LessOperator, false};
}

ExternalSort::ExternalSort(Types types, std::span<const Key> keys, size_t bytes, bool rewinds)
    : types_(types) {
    TupleDesc row = describe_row(types);
    input_ = MakeSingleTupleTableSlot(row, &TTSOpsVirtual);
    output_ = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
    if (rewinds)
        marked_ = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
    ExecStoreAllNullTuple(input_);

    Vector<AttrNumber> numbers;
    Vector<Oid> operators;
    Vector<Oid> collations;
    auto *nulls_first = make_array<bool>(CurrentMemoryContext, keys.size());
    for (const Key &key : keys) {
        nulls_first[numbers.size()] = key.nulls_first;
        numbers.push_back(static_cast<AttrNumber>(key.column + 1));
        operators.push_back(key.less);
        collations.push_back(types[key.column].collation);
    }
    const auto kilobytes = static_cast<int>(std::clamp<size_t>(bytes / 1024, 64, MAX_KILOBYTES));
    sort_ = tuplesort_begin_heap(row, static_cast<int>(keys.size()), numbers.data(), operators.data(),
                                 collations.data(), nulls_first, kilobytes, nullptr,
                                 rewinds ? TUPLESORT_RANDOMACCESS : TUPLESORT_NONE);
}

void ExternalSort::end() {
    if (sort_ != nullptr)
        tuplesort_end(std::exchange(sort_, nullptr));
}

void ExternalSort::set(int column, NullableDatum value) {
    set_column(input_, column, value);
}

void ExternalSort::add_row() {
    CHECK_FOR_INTERRUPTS();
    tuplesort_puttupleslot(sort_, input_);
}

bool ExternalSort::next() {
    CHECK_FOR_INTERRUPTS();
    if (!std::exchange(sorted_, true))
        tuplesort_performsort(sort_);
    if (!tuplesort_gettupleslot(sort_, true, false, output_, nullptr)) {
        if (marked_ == nullptr)
            end();
        return false;
    }
    slot_getallattrs(output_);
    return true;
}

void ExternalSort::mark() {
    Assert(marked_ != nullptr);
    tuplesort_markpos(sort_);
    ExecCopySlot(marked_, output_);
}

void ExternalSort::rewind() {
    Assert(marked_ != nullptr);
    tuplesort_restorepos(sort_);
    ExecCopySlot(output_, marked_);
    slot_getallattrs(output_);
}

Vector<Column> ExternalSort::drain(TempFile *file, int first, int end) {
    Vector<PagedColumn *> targets;
    for (int column = first; column < end; ++column)
        targets.push_back(make<PagedColumn>(file, types_[column]));
    while (next()) {
        for (int column = first; column < end; ++column)
            targets[column - first]->append(get(column));
    }
    Vector<Column> result;
    for (PagedColumn *target : targets)
        result.push_back(target->finish());
    return result;
}

} // namespace feature_ext::engine
