#include "core/label_space.h"

namespace sope {

const ClassInfo* LabelSpace::Find(std::string_view label) const {
  const auto found = classes_.find(label);
  return found == classes_.end() ? nullptr : &found->second;
}

const ClassInfo& LabelSpace::Lookup(std::string_view label) const {
  const ClassInfo* info = Find(label);
  if (info == nullptr) info = Find(label.substr(label.find_last_of("_ ") + 1));
  return info == nullptr ? unknown_ : *info;
}

std::string_view LabelSpace::ClassOf(std::string_view name) const {
  const ClassInfo* info = Find(name);
  return info == nullptr || info->kind_of.empty() ? name : info->kind_of;
}

}  // namespace sope
