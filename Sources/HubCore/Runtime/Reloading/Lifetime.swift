/// What is to be undone when an instance of a plugin is closed.
final class Lifetime {
    /// The instance's place among all, in the order of the configuration.
    var position = 0
    var entities: [Entity] = []
    /// Where the lines of its section stand since the last reload, by where they stood when it was made.
    var moves: [Place: Place] = [:]
    private var cleanUps: [() -> Void] = []

    func onEnd(_ cleanUp: @escaping () -> Void) { cleanUps.append(cleanUp) }

    func end() { for cleanUp in exchange(&cleanUps, with: []).reversed() { cleanUp() } }
}
