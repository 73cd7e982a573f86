// Which way is up, from shape alone. Nothing here depends on the scan's unit or pose.
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "server/cloud/facets.h"
#include "server/cloud/stance.h"

namespace sope {

struct UpCandidate {
  Stance stance;
  double log_odds = 0;  // Only differences between candidates have meaning.
};

// The six ways to stand a scan on `axes`, likeliest first.
std::vector<UpCandidate> RankUps(std::span<const Facet> facets, const Eigen::Matrix3f& axes);

// Whether the scan is largely flat surfaces that lie level or stand upright, and not just one.
bool LooksBuilt(const Stance& stance);

// The share of wall that lies on the axes, in [0, 1].
double Squareness(const Stance& stance);

}  // namespace sope
