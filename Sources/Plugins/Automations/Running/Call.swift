import HubCore
import Templates

/// A step that calls an action.
struct Call {
    /// Performs the call, and returns what the step must wait for.
    typealias Work = (Run) throws -> (any Pending)?

    enum Form {
        /// The call has no template, so its action was looked up and checked when it was read.
        case ready(Work)
        case templated(name: Dynamic, data: [Dynamic])
    }

    /// The values of these keys stay as they were rendered, and are not read as a number, a list or a dictionary.
    static let textKeys: Set = ["payload", "payload_template", "topic", "message", "title"]

    let form: Form
    let responseVariable: String?

    func perform(in scope: @autoclosure () -> Scope, for run: Run) throws -> (any Pending)? {
        switch form {
        case .ready(let work): return try work(run)
        case .templated(let dynamicName, let parts):
            let scope = scope()
            let name = try scope.value(of: dynamicName).text.lowercased()
            guard let action = run.engine.action(named: name) else {
                throw Mistake("the hub has no action \(name.abridged(to: 60))")
            }
            let passesVariables = action.keys == nil || name == "script.turn_on" || name == "automation.trigger"
            let data = try Self.merged(
                parts.map { try passesVariables ? $0.fields(scope.variables, in: scope.world) : scope.value(of: $0) })
            try action.check(keys: data.keys, of: name)
            return try action.prepare(data)(run)
        }
    }

    static func merged(_ parts: [Value]) throws -> Variables {
        try parts.reduce(into: [:]) { all, part in
            guard let pairs = part == .null ? [] : part.pairs else {
                throw Mistake("data and target must be dictionaries")
            }
            for pair in pairs { all[pair.key.text] = pair.value }
        }
    }
}

/// The run of a script, or a ``Job``.
protocol Pending: AnyObject {}

extension Run: Pending {}

/// An offered action, which may be a slow one that is still at work.
final class Job: Pending {
    var reply: Reply? { didSet { onEnd() } }
    var onEnd: () -> Void = {}
}

struct StepAction {
    /// The keys that the action's data may hold, or nil if it takes any.
    let keys: [String]?
    let prepare: (Variables) throws -> Call.Work

    func check(keys given: some Sequence<String>, of name: String) throws {
        guard let keys, let stray = given.filter({ !keys.contains($0) }).min() else { return }
        let hint = stray.nearest(of: keys).map { ", but \($0)" } ?? ""
        throw Mistake("\(name) takes no \(stray.abridged(to: 60))\(hint)")
    }
}
