#include "engine/scan/divided_scan.h"

namespace feature_ext::engine {
namespace {

// A morsel of this many pages makes the cost of starting it negligible.
constexpr int64 enough_pages = 256;

} // namespace

DividedScan::DividedScan(BatchSource &source, size_t width, bool adds_positions)
    : source_(source), adds_positions_(adds_positions), output_(width + (adds_positions ? 1 : 0)) {}

std::span<ScanPart *const> DividedScan::parts() {
    if (parts_.empty() && !source_.list_parts(parts_))
        elog(ERROR, "the input of a parallel node cannot be divided");
    return parts_;
}

size_t DividedScan::shared_bytes() {
    return sizeof(Shared) + parts().size() * sizeof(int64);
}

void DividedScan::initialize_shared(void *memory, int processes) {
    shared_ = new (memory) Shared{{}, processes, std::ssize(parts()), 0, 0, 0};
    SpinLockInit(&shared_->lock);
    for (int64 *size = shared_->sizes(); ScanPart * part : parts())
        shared_->total += *size++ = part->size();
}

void DividedScan::attach(void *memory) {
    shared_ = static_cast<Shared *>(memory);
    if (shared_->parts != std::ssize(parts()))
        elog(ERROR, "the processes of a parallel plan disagree about the parts of a scan");
}

void DividedScan::start() {
    start_undivided();
    is_divided_ = shared_ != nullptr;
    is_reading_ = !is_divided_;
}

void DividedScan::start_undivided() {
    source_.start();
    position_ = 0;
    is_divided_ = false;
    is_reading_ = true;
}

bool DividedScan::claim_morsel() {
    const int64 total = shared_->total;
    const int64 processes = shared_->processes;
    const int64 least = std::ranges::any_of(parts_, &ScanPart::wants_few_ranges)
                            ? total / processes + 1
                            : std::clamp<int64>(total / (8 * processes), 1, enough_pages);

    SpinLockAcquire(&shared_->lock);
    const int64 begin = shared_->claimed;
    const int64 end = std::min(begin + std::max((total - begin) / (2 * processes), least), total);
    const int64 number = shared_->morsels++;
    shared_->claimed = end;
    SpinLockRelease(&shared_->lock);
    if (begin == end)
        return false;

    position_ = number << position_bits_in_morsel;
    int64 offset = 0;
    for (const int64 *size = shared_->sizes(); ScanPart * part : parts_) {
        part->limit_to_range(std::clamp<int64>(begin - offset, 0, *size),
                             std::clamp<int64>(end - offset, 0, *size));
        offset += *size++;
    }
    return true;
}

const Batch *DividedScan::next() {
    const Batch *batch = nullptr;
    while (batch == nullptr) {
        CHECK_FOR_INTERRUPTS();
        if (!is_reading_ && (!is_divided_ || shared_ == nullptr || !claim_morsel()))
            return nullptr;
        batch = source_.next();
        is_reading_ = batch != nullptr;
    }

    std::ranges::copy(batch->columns, output_.batch.columns.begin());
    output_.batch.rows = batch->rows;
    output_.batch.position = std::exchange(position_, position_ + batch->rows);
    if (adds_positions_) {
        const ColumnArrays positions = output_.write(static_cast<int>(output_.batch.columns.size()) - 1);
        for (int64 row = 0; row < batch->rows; ++row)
            positions.set(row, not_null(Int64GetDatum(output_.batch.position + row)));
    }
    return &output_.batch;
}

} // namespace feature_ext::engine
