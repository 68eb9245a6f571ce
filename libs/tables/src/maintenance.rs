//! One service's answer to a `Maintain` request.

use std::collections::HashSet;

use chrono::TimeDelta;
use seongbun_lake::maintain::{Policy, Report, Retention};
use seongbun_lake::{Lake, Table, TableDef};
use seongbun_proto::common::v1::{self as proto, MaintainRequest, MaintainResponse};
use seongbun_runtime::{BatchDate, Mode, Result, count};

use crate::record::{base_tag, batch_tag, tag_date, tagged_dates};
use crate::silver::CURRENT;

pub struct Maintenance<'a> {
    lake: &'a Lake,
    mode: Mode,
    policy: Policy,
    keep_staged: HashSet<String>,
    response: MaintainResponse,
}

impl<'a> Maintenance<'a> {
    pub fn new(lake: &'a Lake, request: MaintainRequest) -> Self {
        let now = lake.env().clock.now();
        let ago = |time: TimeDelta| now.checked_sub_signed(time).unwrap_or_default();
        let policy = Policy {
            keep_snapshots_since: ago(TimeDelta::days(request.retain_days.into())),
            keep_from_snapshot: Some(request.keep_from_snapshot).filter(|id| *id != 0),
            keep_files_since: ago(TimeDelta::hours(request.grace_hours.into())),
            now,
            is_own_tag: |tag| tag_date(tag).is_some(),
            keep_tags: HashSet::new(),
        };
        Self {
            lake,
            mode: Mode::of(request.epoch),
            policy,
            keep_staged: request.keep_staged.into_iter().collect(),
            response: MaintainResponse::default(),
        }
    }

    /// Maintains those of these tables that exist, under the lease of the request.
    pub async fn tables(&mut self, defs: &[&TableDef]) -> Result<()> {
        let has_current = defs.iter().any(|def| def.name == CURRENT.name);
        let current = self.lake.load(&CURRENT).await?;
        let dates = self.batches_that_stay(current.as_ref(), &self.policy, has_current)?;
        let unheld = Policy {
            keep_from_snapshot: None,
            ..self.policy.clone()
        };
        let batches_held = dates.len()
            - self
                .batches_that_stay(current.as_ref(), &unheld, has_current)?
                .len();
        // A batch that stays keeps its base: after a rollback it is the newest, and may be rerun.
        let tags = dates
            .into_iter()
            .flat_map(|date| [batch_tag(date), base_tag(date)]);
        self.policy.keep_tags = tags.collect();

        for table in self.existing(defs).await? {
            let mut report = self
                .lake
                .maintain(&table.def, &self.policy, self.mode)
                .await?;
            if table.def.name == CURRENT.name {
                report.snapshots_held += batches_held;
            }
            self.add(table.def.name.clone(), report);
        }
        Ok(())
    }

    /// The same for tables that are written apart from batches, each under its own lease.
    pub async fn tables_with_own_lease(&mut self, defs: &[&TableDef]) -> Result<()> {
        for table in self.existing(defs).await? {
            let maintain = |mode| self.lake.maintain(&table.def, &self.policy, mode);
            let report = match self.mode {
                Mode::Plan => maintain(Mode::Plan).await?,
                Mode::Write(_) => {
                    self.lake
                        .with_table_lease(&table.def, |fenced| {
                            maintain(Mode::Write(fenced.epoch()))
                        })
                        .await?
                }
            };
            self.add(table.def.name.clone(), report);
        }
        Ok(())
    }

    /// Deletes the old files of a folder in staging that no tagged batch uses.
    pub async fn staging(&mut self, folder: &str) -> Result<()> {
        let is_in_use = |name: &str| self.keep_staged.contains(name);
        let report = self
            .lake
            .maintain_staging(folder, is_in_use, &self.policy, self.mode)
            .await?;
        self.add(format!("_seongbun/{folder}"), report);
        Ok(())
    }

    pub fn into_response(self) -> MaintainResponse {
        self.response
    }

    /// A batch's tables expire together, or a rollback would restore only some of them. So current,
    /// which is maintained first, decides by its snapshots' age, and the other tables follow it.
    fn batches_that_stay(
        &self,
        current: Option<&Table>,
        policy: &Policy,
        maintains_current: bool,
    ) -> Result<Vec<BatchDate>> {
        let Some(current) = current else {
            return Ok(Vec::new());
        };
        let mut dates = tagged_dates(current)?;
        let has_decided = self.mode.writes() && !maintains_current;
        if !has_decided {
            let retention = Retention::of(current, policy)?;
            let refs = current.refs()?;
            let newest = dates.last().copied();
            dates.retain(|date| {
                Some(*date) == newest
                    || refs
                        .get(&batch_tag(*date))
                        .is_some_and(|tag| retention.is_due_to_stay(tag))
            });
        }
        Ok(dates)
    }

    async fn existing(&self, defs: &[&TableDef]) -> Result<Vec<Table>> {
        Ok(self
            .lake
            .load_each(defs)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    fn add(&mut self, name: String, mut report: Report) {
        if report.snapshots_held > 0 {
            report.notes.push(String::from(
                "Old snapshots stay only because the graph's checkpoint is behind. Run the graph \
                 stage or, if there is no graph any more, pass --ignore-checkpoint",
            ));
        }
        self.response.tables.push(proto::Maintenance {
            name,
            snapshots_expired: count(report.snapshots_expired),
            files_compacted: count(report.files_compacted),
            files_deleted: count(report.files_deleted),
            bytes_deleted: report.bytes_deleted,
            note: report.notes.join(". "),
        });
    }
}
