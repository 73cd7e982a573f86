#include "server/model/script/drafter.h"

#include <algorithm>

namespace sope {
namespace {

// A guess must be worth this much over the budget. Rows are dear when the budget is small.
constexpr float kLeastWorth = 0.25F;
// Listing a fork's choices takes time, so it waits as if the best of them had this chance.
constexpr float kHopedChance = 0.8F;
constexpr float kChanceThatAFreeNameEnds = 0.5F;

}  // namespace

Drafter::Drafter(const Grammar& grammar, const Occupancy& occupancy)
    : grammar_(grammar), prior_(grammar, occupancy) {
  forks_.reserve(kMaxGuesses + 1);
  tokens_.reserve(size_t{2} * kMaxGuesses);
  offers_.reserve(1024);
}

void Drafter::Draft(const Cursor& cursor, std::span<const Line> lines, int budget,
                    std::vector<Proposal::Row>& rows) {
  prior_.Restart(lines);
  budget_ = budget;
  least_worth_ = kLeastWorth / static_cast<float>(budget + 2);
  tokens_.clear();
  offers_.clear();
  forks_.assign(1, {.cursor = cursor});
  OfferChoices(0);
  while (!offers_.empty() && std::ssize(tokens_) < budget) {
    std::ranges::pop_heap(offers_, {}, &Offer::worth);
    Offer offer = offers_.back();
    offers_.pop_back();
    if (offer.choice == kListChoices) {
      OfferChoices(offer.fork);
      continue;
    }
    Guess(offer);
    ++offer.choice;
    if (offer.alike-- > 0) Push(offer);
  }
  LayOut(0, rows);
}

void Drafter::Push(const Offer& offer) {
  if (offer.worth < least_worth_) return;
  offers_.push_back(offer);
  std::ranges::push_heap(offers_, {}, &Offer::worth);
}

void Drafter::OfferChoices(int16_t fork) {
  Fork& at = forks_[fork];
  if (at.cursor.phrase == Phrase::kNumber && grammar_.whole_numbers())
    return OfferWholeNumbers(fork);
  const auto offer = [&](int choice, float mass) {
    const float chance = at.chance * mass / at.possible;
    Push({chance, chance, mass, fork, static_cast<int16_t>(choice)});
  };
  // A row inside a free name needs thousands of logits, so only its end is guessed.
  if (grammar_.InFreeName(at.cursor)) {
    at.possible = 1;
    if (grammar_.Exits(at.cursor) > 0) offer(0, kChanceThatAFreeNameEnds);
    return;
  }

  const bool fresh = at.possible == 0;
  if (fresh) at.forecast = prior_.Predict(at.cursor);
  const auto mass_of = [&](int choice) {
    float mass = 0;
    for (const ValueRange values : grammar_.Values(at.cursor, choice)) {
      mass += prior_.Chance(at.forecast, values);
    }
    return mass;
  };
  const int choices = grammar_.Choices(at.cursor).count;
  if (fresh) {
    // The phrase may be partly written, and with tokens that no hint foresaw.
    at.possible = 1e-6F;
    for (int choice = 0; choice < choices; ++choice) at.possible += mass_of(choice);
  }
  for (int choice = 0; choice < choices; ++choice) offer(choice, mass_of(choice));
}

// There are hundreds, but a forecast is flat in long runs, and each run needs only one offer.
void Drafter::OfferWholeNumbers(int16_t fork) {
  const Prior::Forecast forecast = prior_.Predict(forks_[fork].cursor);
  for (int first = forecast.support.low, last = 0; first <= forecast.support.high;
       first = last + 1) {
    const float mass = prior_.Chance(forecast, {first, first});
    last = prior_.LastAlike(forecast, first);
    const float chance = forks_[fork].chance * mass;
    Push({chance, chance, mass, fork, static_cast<int16_t>(first),
          static_cast<int16_t>(last - first)});
  }
}

void Drafter::Guess(const Offer& offer) {
  const Fork& from = forks_[offer.fork];
  Fork to = {from.cursor, offer.chance, static_cast<int>(tokens_.size())};
  int choice = offer.choice;
  do {
    tokens_.push_back(grammar_.Token(to.cursor, choice));
    grammar_.Take(to.cursor, choice);
    choice = 0;
    ++to.tokens;
  } while (grammar_.Choices(to.cursor).count == 1);

  // Forced tokens take rows too, which was not known when the offer was made.
  const float worth = offer.chance / static_cast<float>(to.tokens);
  const bool useless = to.cursor.phrase == Phrase::kEnded || std::ssize(tokens_) > budget_;
  if (useless || (worth < offer.worth && !offers_.empty() && worth < offers_.front().worth)) {
    tokens_.resize(to.first_token);
    if (!useless) Push({worth, offer.chance, offer.possible, offer.fork, offer.choice});
    return;
  }

  if (SamePhrase(from.cursor, to.cursor)) {
    to.forecast = from.forecast;
    to.possible = offer.possible;
  }
  const auto index = static_cast<int16_t>(forks_.size());
  Fork& parent = forks_[offer.fork];
  (parent.first_child < 0 ? parent.first_child : forks_[parent.last_child].next_sibling) = index;
  parent.last_child = index;
  forks_.push_back(to);
  Push({offer.chance * kHopedChance, 0, 0, index, kListChoices});
}

void Drafter::LayOut(int fork, std::vector<Proposal::Row>& rows) const {
  const auto fork_row = static_cast<int32_t>(rows.size()) - 1;
  for (int child = forks_[fork].first_child; child >= 0; child = forks_[child].next_sibling) {
    const Fork& guess = forks_[child];
    int32_t parent = fork_row;
    for (const int32_t token : std::span(tokens_).subspan(guess.first_token, guess.tokens)) {
      rows.push_back({.token = token, .parent = parent});
      parent = static_cast<int32_t>(rows.size()) - 1;
    }
    rows.back().choices = grammar_.Choices(guess.cursor);
    LayOut(child, rows);
  }
}

}  // namespace sope
