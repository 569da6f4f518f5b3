/// Bounds the work on hints such as "Did you mean", each of which compares a word with every known name.
struct HintAllowance {
    /// The comparisons that are left. They start at enough for a house with 200 names to get a hint for every fault
    /// that is shown.
    private var comparisons = 200 * Limit.faultsShown

    /// Turns hints off. A hub that goes live does this, since nobody reads its notes.
    mutating func waive() { comparisons = 0 }

    /// The names to choose a hint from, or nil once the allowance is used up.
    mutating func take<Name>(_ names: @autoclosure () -> some Sequence<Name>) -> [Name]? {
        guard comparisons > 0 else { return nil }
        let all = Array(names())
        comparisons -= all.count
        return all
    }
}
