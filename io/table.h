// What PLY and PCD share: a text header that describes rows of typed columns, and then the rows.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/packed_cloud.h"

namespace sope {

struct Column {
  std::string name;
  Scalar type = Scalar::kFloat32;
  uint32_t count = 1;                 // Numbers in each row, unless the column is a list.
  std::optional<Scalar> list_length;  // For a list, the type of the length that precedes it.
};

struct Table {
  std::string name;  // Of one row, such as "vertex".
  uint64_t rows = 0;
  std::vector<Column> columns;

  // Of a row without its lists.
  [[nodiscard]] CloudLayout Layout() const;
};

// Reads a file from front to back. Its errors are INVALID_ARGUMENT.
class TableReader {
 public:
  explicit TableReader(std::string_view file);

  // The words of the next line that has any, valid until the next call. None at the file's end.
  const std::vector<std::string_view>& NextLine();

  // Each returns the rows as Table::Layout() has them, valid until the next call of either.
  absl::StatusOr<std::string_view> ReadTextRows(const Table& table);
  absl::StatusOr<std::string_view> ReadBinaryRows(const Table& table, std::endian order);

  // Fails if anything but padding is left.
  [[nodiscard]] absl::Status ExpectEnd() const;

  // An error that names the line last read.
  [[nodiscard]] absl::Status ErrorAtLine(std::string_view message) const;

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  absl::Status AppendTextRow(const Table& table);
  bool AppendBinaryRow(const Table& table, std::endian order);
  bool AppendBinaryNumber(Scalar type, std::endian order, std::string& out);

  std::string_view rest_;
  char line_end_ = '\n';  // Or a bare carriage return, if the first line ends so.
  int64_t line_ = 0;
  std::vector<std::string_view> words_;
  std::string rows_;
};

// A word from a file, made short and safe to print.
std::string Quoted(std::string_view word);

}  // namespace sope
