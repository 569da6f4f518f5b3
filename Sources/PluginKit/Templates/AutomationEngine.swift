import HubCore

/// What the automations lend to other plugins: their events, their triggers and their scripts' answers.
public protocol AutomationEngine: AnyObject {
    /// What the automations' own templates see.
    var world: World { get }

    /// Declares `sun.sun`, which is otherwise there only if an automation names it. It needs the fence `home`.
    func showSun()

    /// Fires an event, as a step does.
    func fire(event type: String, data: @autoclosure () -> Value)

    /// Calls `handler` with each event that a step, a script, a timer or ``fire(event:data:)`` fires, and
    /// with each event of a tag or a device.
    func onEvent(_ handler: @escaping (_ type: String, _ data: () -> Value) -> Void)

    /// Listens for triggers, written as in an automation, until the result is called. They see no secret and no message.
    func listen(to triggers: JSON, variables: [String: Value], _ fire: @escaping (_ trigger: Value) -> Void)
        throws(Failure) -> () -> Void

    /// Calls `finish` at the end of the run that `start` begins by a command to the script, or at once if it begins none.
    func follow(_ script: EntityID, start: () -> Reply, then finish: @escaping (Reply) -> Void)
}

/// The way to the ``AutomationEngine``, among the program's extensions. Call `make` in a plugin's `init`.
public struct AutomationEngineSource: Extension {
    public let make: (Context) -> any AutomationEngine

    public init(_ make: @escaping (Context) -> any AutomationEngine) { self.make = make }
}
