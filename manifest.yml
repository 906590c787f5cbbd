display_information:
  name: agentrun
  description: Tells you when an AI agent loops, hides an error, makes things up or slows down, and how to fix it.
  background_color: "#1f2933"
features:
  bot_user:
    display_name: agentrun
    always_online: true
  slash_commands:
    - command: /agentrun
      description: Diagnose an agent run
      usage_hint: "trace id or link | incidents | user id | search words | agent name | digest | help"
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write # Post and edit alerts.
      - commands # Answer /agentrun.
      - channels:read # Show a run's content only to members of its channel,
      - groups:read # and the same for a private channel.
      - channels:history # After a timeout, look for an alert before sending it again,
      - groups:history # and the same for a private channel.
settings:
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
