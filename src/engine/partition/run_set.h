// The runs of one partitioning. A run is what one process wrote in one go: bytes in numbered sections. It
// stays in memory while there is room, and else goes to the process's temporary file. Once all have finished
// writing, every process can read any sections of any run.
#pragma once

#include "engine/partition/value_codec.h"
#include "pg/temp_file.h"

extern "C" {
#include <access/parallel.h>
#include <storage/barrier.h>
#include <storage/sharedfileset.h>
#include <storage/spin.h>
#include <utils/dsa.h>
}

namespace feature_ext::engine {

inline constexpr int most_buckets = 256;

// The state that the processes of one RunSet share. A serial RunSet keeps it in private memory.
struct RunDirectory {
    // These three methods are only for a directory in the shared memory of a parallel plan.
    void initialize(dsm_segment *segment);
    void attach();
    // Frees the runs, for a rescan.
    void clear(dsa_area *area);

    slock_t lock;
    Barrier writers;
    SharedFileSet files;
    dsm_handle segment;

    int processes; // how many have joined as writers
    uint64 last_run;
    int64 partitions_claimed;
    // The memory that loading each bucket will take. The extra bucket is for an entity that has one to
    // itself.
    std::array<uint64, most_buckets + 1> weights;
};

class RunSet {
public:
    static constexpr int holds_rows = -1;

    // The header of a run. It is followed in memory by the end offset of each section.
    struct Run {
        int64 morsel; // of its first row
        int column;   // the column whose dictionary the run holds, or holds_rows
        int process;
        int64 number; // among those of its process
        uint64 previous;
        uint64 memory; // the address of the bytes, or 0 if they are in the file
        int64 file_offset;

        const uint64 *ends() const { return reinterpret_cast<const uint64 *>(this + 1); }
    };

    // The set keeps its data in the current memory context. Both arguments are null for a serial plan.
    RunSet(RunDirectory *shared, dsa_area *area);

    // Registers this process as a writer. Returns false if the others have finished writing already, which
    // means that they have read all the input.
    bool join_writers();
    // Begins a run. It stays in memory if this process's runs in memory then take at most `most_memory`.
    void begin_run(int64 morsel, int column, size_t most_memory);
    ByteWriter &writer() { return writer_; }
    void end_section();
    void end_run();
    void add_weights(std::span<const uint64> weights);
    // Waits for the other writers.
    void finish_writing();

    // The methods below need all writing to have finished. Runs come in the order of their rows' positions.
    std::span<const Run *const> runs();
    int processes() const { return directory_->processes; }
    uint64 weight(int bucket) const { return directory_->weights[bucket]; }
    // Returns the number of the next partition that no process has claimed, counting from 0.
    int64 claim_partition();
    // The bytes last until the next call.
    ByteReader read(const Run &run, int first_section, int end_section);
    void close();

    bool is_empty() const { return runs_written_ == 0; }
    size_t memory_bytes() const { return memory_bytes_; }
    size_t disk_bytes() const { return files_.empty() ? 0 : files_[process_].size(); }
    int64 spilled_runs() const { return spilled_runs_; }

private:
    uint64 allocate(size_t bytes);
    char *address(uint64 handle) const;
    TempFile &file_of(int process);
    void spill();

    MemoryContext memory_ = CurrentMemoryContext;
    RunDirectory *directory_;
    dsa_area *area_;
    int process_ = 0;
    Vector<TempFile> files_; // by process

    Run run_{}; // the one being written
    Vector<uint64> ends_;
    ByteWriter writer_;
    size_t room_ = 0;
    size_t spilled_bytes_ = 0; // how much of run_ is in the file already

    int64 runs_written_ = 0;
    int64 spilled_runs_ = 0;
    size_t memory_bytes_ = 0;
    Vector<const Run *> runs_;
    Vector<char> read_buffer_;
};

} // namespace feature_ext::engine
