#include "engine/partition/run_set.h"

#include <tuple>

extern "C" {
#include <utils/wait_event.h>
}

namespace feature_ext::engine {
namespace {

// Writes of this size make the overhead of a system call negligible.
constexpr size_t write_bytes = size_t{128} * 1024;

constexpr int writing_phase = 0;

void forget_runs(RunDirectory &directory) {
    SpinLockInit(&directory.lock);
    BarrierInit(&directory.writers, 0);
    directory.processes = 0;
    directory.last_run = 0;
    directory.partitions_claimed = 0;
    directory.weights.fill(0);
}

} // namespace

void RunDirectory::initialize(dsm_segment *own_segment) {
    forget_runs(*this);
    SharedFileSetInit(&files, own_segment);
    segment = dsm_segment_handle(own_segment);
}

void RunDirectory::attach() {
    SharedFileSetAttach(&files, dsm_find_mapping(segment));
}

void RunDirectory::clear(dsa_area *area) {
    while (last_run != 0) {
        const RunSet::Run run = *static_cast<RunSet::Run *>(dsa_get_address(area, last_run));
        if (run.memory != 0)
            dsa_free(area, run.memory);
        dsa_free(area, std::exchange(last_run, run.previous));
    }
    SharedFileSetDeleteAll(&files);
    forget_runs(*this);
}

RunSet::RunSet(RunDirectory *shared, dsa_area *area) : directory_(shared), area_(area) {
    Assert((shared == nullptr) == (area == nullptr));
    if (shared == nullptr)
        forget_runs(*(directory_ = make<RunDirectory>()));
}

bool RunSet::join_writers() {
    // A writer returns no row until it has left the barrier, so waiting there cannot deadlock with Gather.
    if (area_ != nullptr && BarrierAttach(&directory_->writers) != writing_phase) {
        BarrierDetach(&directory_->writers);
        return false;
    }
    SpinLockAcquire(&directory_->lock);
    process_ = directory_->processes++;
    SpinLockRelease(&directory_->lock);
    return true;
}

void RunSet::finish_writing() {
    if (area_ == nullptr)
        return;
    BarrierArriveAndWait(&directory_->writers, PG_WAIT_EXTENSION);
    BarrierDetach(&directory_->writers);
}

uint64 RunSet::allocate(size_t bytes) {
    return area_ != nullptr ? dsa_allocate_extended(area_, bytes, DSA_ALLOC_HUGE)
                            : reinterpret_cast<uintptr_t>(make_array<char>(memory_, bytes));
}

char *RunSet::address(uint64 handle) const {
    return area_ != nullptr ? static_cast<char *>(dsa_get_address(area_, handle))
                            : reinterpret_cast<char *>(handle);
}

TempFile &RunSet::file_of(int process) {
    for (int number = static_cast<int>(files_.size()); number <= std::max(process, process_); ++number)
        files_.push_back(area_ != nullptr ? TempFile(&directory_->files.fs, number) : TempFile());
    return files_[process];
}

void RunSet::begin_run(int64 morsel, int column, size_t most_memory) {
    run_ = {morsel, column, process_, runs_written_++, 0, 0, file_of(process_).size()};
    room_ = most_memory - std::min(most_memory, memory_bytes_);
    spilled_bytes_ = 0;
    ends_.clear();
    writer_.clear();
}

void RunSet::spill() {
    file_of(process_).append(writer_.bytes());
    spilled_bytes_ += writer_.bytes().size();
    writer_.clear();
}

void RunSet::end_section() {
    writer_.align();
    ends_.push_back(spilled_bytes_ + writer_.bytes().size());
    if (writer_.bytes().size() > std::max(write_bytes, spilled_bytes_ > 0 ? 0 : room_))
        spill();
}

void RunSet::end_run() {
    if (spilled_bytes_ > 0 || writer_.bytes().size() > room_) {
        spill();
        ++spilled_runs_;
    } else {
        const std::span<const std::byte> bytes = writer_.bytes();
        run_.memory = allocate(bytes.size() + kernels::packing_slack);
        std::ranges::copy(bytes, reinterpret_cast<std::byte *>(address(run_.memory)));
        memory_bytes_ += bytes.size();
    }

    const uint64 handle = allocate(sizeof(Run) + ends_.size() * sizeof(uint64));
    Run *run = new (address(handle)) Run(run_);
    std::ranges::copy(ends_, reinterpret_cast<uint64 *>(run + 1));
    SpinLockAcquire(&directory_->lock);
    run->previous = std::exchange(directory_->last_run, handle);
    SpinLockRelease(&directory_->lock);
}

void RunSet::add_weights(std::span<const uint64> weights) {
    SpinLockAcquire(&directory_->lock);
    for (size_t bucket = 0; bucket < weights.size(); ++bucket)
        directory_->weights[bucket] += weights[bucket];
    SpinLockRelease(&directory_->lock);
}

std::span<const RunSet::Run *const> RunSet::runs() {
    if (!runs_.empty())
        return runs_;
    for (uint64 handle = directory_->last_run; handle != 0; handle = runs_.back()->previous)
        runs_.push_back(reinterpret_cast<const Run *>(address(handle)));
    std::ranges::sort(runs_, {},
                      [](const Run *run) { return std::tuple(run->morsel, run->process, run->number); });
    return runs_;
}

int64 RunSet::claim_partition() {
    SpinLockAcquire(&directory_->lock);
    const int64 claimed = directory_->partitions_claimed++;
    SpinLockRelease(&directory_->lock);
    return claimed;
}

ByteReader RunSet::read(const Run &run, int first_section, int end_section) {
    const uint64 begin = first_section == 0 ? 0 : run.ends()[first_section - 1];
    const size_t bytes = run.ends()[end_section - 1] - begin;
    if (run.memory != 0)
        return ByteReader({address(run.memory) + begin, bytes});
    if (read_buffer_.size() < bytes + kernels::packing_slack)
        read_buffer_.resize(bytes + kernels::packing_slack);
    const std::span target = std::span(read_buffer_).first(bytes);
    file_of(run.process).read(run.file_offset + static_cast<int64>(begin), target);
    return ByteReader(target);
}

void RunSet::close() {
    std::ranges::for_each(files_, &TempFile::close);
}

} // namespace feature_ext::engine
