// Nsight Systems' exports, the two databases of TT-NN's tools, and our own store.

#include <sqlite3.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "base/fingerprint.h"
#include "base/text.h"
#include "exercise.h"
#include "formats/catalog.h"
#include "formats/table/family.h"
#include "formats/ttnn/viewer_database.h"
#include "run/stored_run.h"
#include "run/viewer_import.h"
#include "store/integrity.h"

namespace tracekit::fuzz {
namespace {

/// Runs a statement a line, and passes over those that fail. They can reach no other file.
std::string MakeDatabase(std::string_view script) {
  constexpr int kMostBytes = 1 << 20;
  constexpr int kMostInstructions = 100'000;
  const std::string path = Save("database", "");
  SqliteDatabase database(path, path, SqliteDatabase::Access::kCreate);
  sqlite3_limit(database.handle(), SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(database.handle(), SQLITE_LIMIT_LENGTH, kMostBytes);
  sqlite3_progress_handler(database.handle(), kMostInstructions, [](void*) { return 1; }, nullptr);
  database.Execute(
      "PRAGMA page_size = 512; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  for (const std::string& statement : Split(script, '\n'))
    sqlite3_exec(database.handle(), statement.c_str(), nullptr, nullptr, nullptr);
  database.Execute("COMMIT");
  return path;
}

/// Our own reader takes the rows from the pages, so it must also meet damaged ones. The first page
/// says what the file is, and stays whole.
void DamagePages(const std::string& path, std::string_view script) {
  constexpr size_t kPageBytes = 512;
  const size_t pages = std::filesystem::file_size(path) / kPageBytes;
  if (pages < 2) return;
  std::minstd_rand random(static_cast<uint32_t>(FingerprintOf(script).low));
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  for (size_t left = 1 + (random() % 8); left > 0; --left) {
    const size_t page = 1 + (random() % (pages - 1));
    const size_t offset = random() % (left % 2 == 0 ? 24 : kPageBytes);  // Often in its header.
    file.seekp(static_cast<std::streamoff>((page * kPageBytes) + offset))
        .put(static_cast<char>(random()));
  }
}

void ExerciseStore(const std::string& path, Choices choices) {
  constexpr unsigned kMergeBit = 7;
  if (!choices.Has(kMergeBit)) {
    Exercise("@1", {.store = {.path = path}}, choices);
    return;
  }
  store::Store other = OpenStore({.path = path}, store::Store::Use::kRead);
  for (const store::RunRecord& run : other.Runs())
    store::Store::Scratch().Add(LoadWhole(other, run));
}

}  // namespace

void Databases(Choices choices, std::string_view bytes) {
  const std::string path = MakeDatabase(bytes);
  if (choices.output % 3 == 0) DamagePages(path, bytes);
  const Input input(path);
  const InputFormat* const format = Identify(input).format;
  if (format == nullptr) return;
  if (format == &table::kStoreFormat) {
    ExerciseStore(path, choices);
  } else if (format->name == ttnn::kViewerDatabaseFormat) {
    Diagnostics diagnostics;
    StageViewerDatabase(path, {}, diagnostics);
  } else {
    Exercise(path, {}, choices);
  }
}

}  // namespace tracekit::fuzz
