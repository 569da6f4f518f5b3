/// The messages that Home Assistant's phone apps obey, and do not show.
public enum PhoneAppCommand {
    /// Withdraws the notification that has the same tag.
    public static let clear = "clear_notification"

    private static let others = [
        "TTS", "request_location_update", "remove_channel", "clear_badge", "delete_alert", "update_complications",
        "update_widgets",
    ]

    /// Whether the message is such a command, and one for which ntfy has no counterpart.
    public static func isUnsupported(_ message: String) -> Bool {
        others.contains(message) || message.hasPrefix("command_") && !message.contains(" ")
    }
}
