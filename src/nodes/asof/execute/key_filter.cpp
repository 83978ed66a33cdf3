#include "nodes/asof/execute/key_filter.h"

extern "C" {
#include <utils/wait_event.h>
}

namespace feature_ext::join {
namespace {

// With this many keys in the filter, the rate of false positives is two in five.
constexpr int64 most_rows = 1 << 17;
constexpr int building_phase = 0;

// The two bits that a key sets. They are in one word, so that a test reads memory once.
uint64 bits_of(uint64 hash) {
    return uint64{1} << (hash >> 58) | uint64{1} << (hash >> 52 & 63);
}

} // namespace

void KeyFilter::Shared::initialize() {
    BarrierInit(&builders, 0);
    SpinLockInit(&lock);
    has_given_up = false;
    words.fill(0);
}

void KeyFilter::begin() {
    words_.fill(0);
    rows_ = 0;
    has_given_up_ = false;
    is_builder_ = shared_ != nullptr;
    // A process that comes later finds no left rows to read.
    if (is_builder_ && BarrierAttach(&shared_->builders) != building_phase)
        leave();
}

void KeyFilter::leave() {
    BarrierDetach(&shared_->builders);
    is_builder_ = false;
}

void KeyFilter::add(engine::EntityKey &key, const engine::Batch &left) {
    if (has_given_up_)
        return;
    key.hash(left);
    for (int row = 0; row < left.rows; ++row) {
        const uint64 hash = key.hash_of(row);
        words_[hash % words_.size()] |= bits_of(hash);
    }
    rows_ += left.rows;
    has_given_up_ = rows_ > most_rows;
    if (!has_given_up_ || !is_builder_)
        return;
    SpinLockAcquire(&shared_->lock);
    shared_->has_given_up = true;
    SpinLockRelease(&shared_->lock);
    leave();
}

void KeyFilter::finish() {
    if (shared_ == nullptr || has_given_up_)
        return;
    if (is_builder_) {
        for (size_t at = 0; at < words_.size(); ++at) {
            if (words_[at] == 0)
                continue;
            SpinLockAcquire(&shared_->lock);
            shared_->words[at] |= words_[at];
            SpinLockRelease(&shared_->lock);
        }
        // No process has returned a row yet, so waiting cannot deadlock with Gather.
        BarrierArriveAndWait(&shared_->builders, PG_WAIT_EXTENSION);
        leave();
    }
    has_given_up_ = shared_->has_given_up;
    words_ = shared_->words;
}

engine::Selection KeyFilter::select(engine::EntityKey &key, const engine::Batch &right) {
    if (has_given_up_)
        return engine::first_rows(right.rows);
    key.hash(right);
    size_t count = 0;
    for (const uint16 row : engine::first_rows(right.rows)) {
        const uint64 hash = key.hash_of(row);
        selected_[count] = row;
        count += static_cast<size_t>((~words_[hash % words_.size()] & bits_of(hash)) == 0);
    }
    return std::span(selected_).first(count);
}

} // namespace feature_ext::join
