site_name: mokata
site_description: A seatbelt and a memory for AI coding agents.
site_dir: .nox/site
use_directory_urls: false # so that the pages open from disk
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another host
  navigation_depth: 2
extra_css: [site.css]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Guide:
      - guide/getting-started.md
      - guide/setup.md
      - guide/workflow.md
      - guide/verification.md
      - guide/project-memory.md
      - guide/impact-analysis.md
      - guide/pull-requests.md
      - guide/collaboration.md
      - guide/troubleshooting.md
  - Reference:
      - reference/commands.md
      - reference/tools.md
      - reference/mcp.md
      - reference/clients.md
      - reference/skills.md
      - reference/dashboards.md
      - reference/settings.md
      - reference/configuration.md
      - reference/storage.md
      - reference/diagnostics.md
      - reference/runs.md
      - reference/specs.md
      - reference/lanes.md
      - reference/approvals.md
      - reference/guard.md
      - reference/secrets.md
      - reference/proof.md
      - reference/runners.md
      - reference/ci.md
      - reference/memory.md
      - reference/graph.md
      - reference/docsync.md
      - reference/sharing.md
      - reference/teams.md
      - reference/glossary.md
  - Project:
      - performance.md
      - architecture.md
      - reference/releasing.md
