#include "exporter/views/top/view.h"

#include <algorithm>

#include "exporter/views/loads.h"

namespace accelstat::top {

void Cursor::Fit(int rows, int shown) {
  page = std::max(shown, 1);
  row = std::clamp(row, 0, std::max(rows - 1, 0));
  top = std::clamp(std::min(top, rows - page), std::max(row - page + 1, 0), row);
}

const Process* View::Chosen() const {
  if (!snapshot || application.empty()) return nullptr;
  for (const Process& process : snapshot->processes) {
    if (ApplicationKey(process) == application) return &process;
  }
  return nullptr;
}

std::vector<const Process*> View::ChosenProcesses() const {
  if (const Process* chosen = Chosen()) return {chosen};
  std::vector<const Process*> all;
  if (!snapshot) return all;
  for (const Process& process : snapshot->processes) all.push_back(&process);
  return all;
}

}  // namespace accelstat::top
