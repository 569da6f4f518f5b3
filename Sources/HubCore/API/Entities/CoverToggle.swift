/// What `toggle` does to a cover that has no rule of its own: one button runs it down, stops it, and runs it up.
public final class CoverToggle {
    private var wasLastClosing = false

    public init() {}

    /// Call this with each state that the cover takes.
    public func note(_ state: String) {
        if ["opening", "closing", "closed"].contains(state) { wasLastClosing = state == "closing" }
    }

    /// The action that `toggle` stands for now.
    public func action(state: String, position: JSON?, canStop: Bool) -> String {
        if canStop, state == "opening" || state == "closing" { return "stop_cover" }
        if state == "closed" || state == "closing" { return "open_cover" }
        return position == 100 || state == "opening" || !wasLastClosing ? "close_cover" : "open_cover"
    }
}
