import HubCore
import Templates

/// One entry of a list of actions. Nested lists are given by their index in the routine's `blocks`.
final class Step {
    enum Kind {
        case call(Call)
        case event(type: String, data: Dynamic)
        case assign(Assignments)
        case require(Condition)
        case choose([(condition: Condition, block: Int)])
        case loop(Repetition, block: Int)
        case parallel(blocks: [Int])
        case delay(Dynamic)
        case wait(Awaited, timeout: Dynamic?, goesOnAfterTimeout: Bool)
        case stop(reason: String, isError: Bool, response: String?)
    }

    enum Repetition {
        case count(Dynamic)
        case each(Dynamic)
        case `while`(Condition)
        case until(Condition)
    }

    enum Awaited {
        case template(Dynamic)
        case triggers([Trigger])
    }

    let kind: Kind
    let label: String
    let location: Location
    let isEnabled: Dynamic?
    let goesOnAfterError: Bool

    init(_ kind: Kind, label: String, location: Location, isEnabled: Dynamic?, goesOnAfterError: Bool) {
        self.kind = kind
        self.label = label
        self.location = location
        self.isEnabled = isEnabled
        self.goesOnAfterError = goesOnAfterError
    }
}

/// What conditions and templates are judged in.
struct Scope {
    let world: World
    var variables: Variables = [:]
    var triggerID: String?

    func value(of dynamic: Dynamic) throws -> Value { try dynamic.value(variables, in: world) }
}

/// A test that says why it fails.
struct Condition {
    static var always: Condition { Condition { _ in nil } }

    /// Returns why the condition fails, or nil if it holds. It throws if the condition cannot be judged, which `not`
    /// must not turn into a yes.
    let judge: (Scope) throws -> String?

    func objection(in scope: Scope) -> String? {
        do { return try judge(scope) } catch { return "\(error)" }
    }
}

/// A fault in the automation itself, after which not even `continue_on_error` goes on.
struct Mistake: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) { self.description = description }
}
